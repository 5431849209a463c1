"""Ralph: label an issue, get a draft pull request that comes with proof."""
