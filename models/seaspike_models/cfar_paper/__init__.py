"""The experiments of Zhao et al. on DBSCAN-CFAR, run again."""
