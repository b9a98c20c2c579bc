"""Where results go besides pictures: point clouds, videos and the Rerun viewer."""
