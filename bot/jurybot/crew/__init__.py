"""The agents: their catalogue, who works on what, the one loop that runs them, and their tools."""
