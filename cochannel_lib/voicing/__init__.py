"""Classifiers of voicing state: how many talkers are voiced in each frame?"""
