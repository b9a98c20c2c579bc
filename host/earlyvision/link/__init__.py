"""The host's end of the serial link. `docs/reference/protocol.md` explains the exchange."""
