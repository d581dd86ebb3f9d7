"""`fix`: a finding or a request becomes a patch that was planned, criticised and verified."""
