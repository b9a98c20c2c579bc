"""Reads frames from ROS bags, videos, cameras and data set folders, and writes results to bags."""
