"""`ralph work`: the loop on an Actions runner, with the server as its host."""
