"""The ways from an image to a bitstream: `nextpnr` for an ECP5 or an iCE40, and `vendor` for the rest."""
