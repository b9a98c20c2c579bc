"""What an exported core and the software that drives it agree on."""
