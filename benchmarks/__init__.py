"""Speed against the peers. Run `make benchmark`; docs/performance.md holds the method and the figures."""
