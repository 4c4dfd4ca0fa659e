"""Every measured figure in the docs comes from one of these modules. See docs/speed.md and docs/accuracy.md."""
