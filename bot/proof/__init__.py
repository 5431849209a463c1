"""Guards, gates and the experiments that show whether a change does what its tests say."""
