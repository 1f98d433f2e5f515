"""All that starts, joins or watches Ray, and the processes' own sockets and memory."""
