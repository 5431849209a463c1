web: HOST=0.0.0.0 ralph serve
