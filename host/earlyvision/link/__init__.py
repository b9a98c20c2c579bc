"""The host's end of the serial link. `docs/protocol.md` explains the exchange."""
