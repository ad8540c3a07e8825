"""The documents of an audit, rendered from its `Evaluation` alone.

`chapters/` has the view model of each chapter and `renderers/` one module for each output format. The modules of this
directory build the tables and charts that several chapters share.
"""
