"""Who spoke when, and under which name: error rates, the ablation and the cross-validation."""
