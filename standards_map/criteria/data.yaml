# The default criteria for data quality, which apply unless `criteria` overrides them. The limits are square-ai's own:
# no ISO standard defines any.
# A measurement gets the first entry that matches its `measure`, `method` and `scope`. Violating an entry with
# `warning: true` gives the verdict `observation`, never `fail`.

- {measure: completeness.value, min: 0.95}
- {measure: completeness.feature, min: 0.90}
- {measure: completeness.label, min: 0.99}
- {measure: completeness.placeholders, max: 0, warning: true}
- {measure: completeness.codes, max: 0, warning: true}
- {measure: completeness.by_group, max: 0.10, warning: true}
- {measure: relevance.label_leak, max: 0, warning: true}
- {measure: accuracy.syntactic, min: 1, scope: what is declared}
- {measure: accuracy.syntactic, min: 1, warning: true}
- {measure: accuracy.range, min: 1}
- {measure: consistency.format, min: 1, scope: what is declared}
- {measure: consistency.format, min: 1, warning: true}
- {measure: consistency.duplicates, max: 0.01, scope: the id column}
- {measure: consistency.duplicates, max: 0.10, warning: true}
- {measure: diversity.category_size, max: 0, scope: each sensitive attribute}
- {measure: representativeness.ratio, min: 0.8}
- {measure: similarity.shift, method: psi, max: 0.25, warning: true, scope: columns other than identifiers and dates}
- measure: similarity.shift
  method: unseen_categories
  max: 0.05
  warning: true
  scope: categorical columns other than identifiers
- {measure: similarity.leakage, max: 0.01}
- {measure: similarity.absent_groups, max: 0, warning: true}
- {measure: confidentiality.identifiers, max: 0, warning: true}

# These measures run only on constraints that the user declared, so any violation fails.
- {measure: accuracy.semantic, min: 1}
- {measure: accuracy.label, min: 1}
- {measure: consistency.semantic, min: 1}
- {measure: consistency.referential, min: 1}
- {measure: compliance.items, min: 1}
- {measure: credibility.source, min: 1}
- {measure: currentness.feature, min: 1}
- {measure: timeliness.items, min: 1}
- {measure: precision.values, min: 1}
- {measure: traceability.values, min: 1}

# These are only warnings: a representative sample of a population with small minorities violates them, and deleting
# those minorities would satisfy them.
- {measure: diversity.gini, min: 0.40, warning: true, scope: each sensitive attribute}
- {measure: diversity.shannon, min: 0.50, warning: true, scope: each sensitive attribute}
- {measure: diversity.simpson, min: 0.30, warning: true, scope: each sensitive attribute}
- {measure: balance.imbalance_ratio, min: 0.15, warning: true, scope: each sensitive attribute}
- {measure: completeness.minimum, min: 1, warning: true, scope: the full intersection}
- {measure: completeness.maximum, min: 0.25, warning: true, scope: the full intersection}
