"""Explorers that work in JupyterLab and, with no kernel, on the published page.

`kit` has the shared parts; each other module builds the explorers of a few chapters from them.
They need the ``widgets`` extra: ``pip install "cochannel[widgets]"``.
"""
