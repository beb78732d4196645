"""Measures of usable speech: does one talker dominate this frame?"""
