"""What is loaded on a board: boards, images, and the tools that build and flash them."""
