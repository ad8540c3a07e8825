# The default criteria for probes, in the format that `data.yaml` describes. All are warnings, because the values depend
# on the user's assumptions, such as a causal graph or the size of a perturbation. A limit under `criteria` can fail.

- {measure: fairness.awareness, max: 0.05, warning: true}
- {measure: fairness.unawareness, max: 0.50, warning: true}
- {measure: fairness.process, min: 0.50, warning: true}
- {measure: fairness.counterfactual, max: 0.05, warning: true}
- {measure: robustness.missing_value_failures, max: 0.05, warning: true}
- {measure: robustness.lost_accuracy, max: 0.05, warning: true}
