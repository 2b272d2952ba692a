"""The whole hub under mixed traffic and faults, with a ledger kept outside it."""
