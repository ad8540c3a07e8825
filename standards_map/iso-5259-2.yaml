id: ISO/IEC 5259-2:2024
title: Data quality measures for analytics and machine learning
source: secondary
follows: ISO/IEC 25012:2008
clauses:
  - clause: 6.2.1
    title: accuracy
    characteristic: true
    measures:
      accuracy.syntactic: {relation: implements, id: Acc-ML-1}
      accuracy.range: {relation: implements, id: Acc-ML-6}
      accuracy.outliers: {relation: implements, id: Acc-ML-4}
      accuracy.semantic: {relation: adapts, id: Acc-ML-2}
      accuracy.label: {relation: adapts, id: Acc-ML-7}
  - clause: 6.2.2
    title: completeness
    characteristic: true
    measures:
      completeness.value: {relation: implements, id: Com-ML-1}
      completeness.feature: {relation: implements, id: Com-ML-3}
      completeness.record: {relation: implements, id: Com-ML-4}
      completeness.label: {relation: implements, id: Com-ML-5}
      completeness.occurrence: {relation: implements, id: Com-ML-2}
  - clause: 6.2.3
    title: consistency
    characteristic: true
    measures:
      consistency.duplicates: {relation: implements, id: Con-ML-1}
      consistency.format: {relation: implements, id: Con-ML-3}
      consistency.semantic: {relation: implements, id: Con-ML-4}
  - clause: 6.2.4
    title: credibility
    characteristic: true
    measures:
      credibility.source: {relation: adapts, id: Cre-ML-2}
  - clause: 6.2.5
    title: currentness
    characteristic: true
    measures:
      currentness.feature: {relation: implements, id: Cur-ML-1}
      currentness.record: {relation: implements, id: Cur-ML-2}
  - {clause: 6.3.1, title: accessibility, characteristic: true}
  - clause: 6.3.2
    title: compliance
    characteristic: true
    measures:
      compliance.items: {relation: adapts, id: Cmp-ML-1}
  - clause: 6.3.3
    title: efficiency
    characteristic: true
    measures:
      efficiency.wasted_space: {relation: adapts, id: Eff-ML-3}
  - clause: 6.3.4
    title: precision
    characteristic: true
    measures:
      precision.values: {relation: adapts, id: Pre-ML-1}
  - clause: 6.3.5
    title: traceability
    characteristic: true
    measures:
      traceability.values: {relation: adapts, id: Tra-ML-1}
  - clause: 6.3.6
    title: understandability
    characteristic: true
    measures:
      understandability.dictionary: {relation: adapts, id: Und-ML-2}
  - {clause: 6.4.1, title: availability, characteristic: true}
  - {clause: 6.4.2, title: portability, characteristic: true}
  - {clause: 6.4.3, title: recoverability, characteristic: true}
  - clause: 6.5.1
    title: auditability
    characteristic: true
    summary: The data has been audited, or is open to an audit.
    supply: Under `attestations`, declare the earlier audits of the data and which parts auditors may see.
  - clause: 6.5.2
    title: balance
    characteristic: true
    summary: Samples and labels are spread evenly enough over the categories.
    supply: Name the `label` and the `sensitive` attributes.
    measures:
      # `adapts`, because this measure is the maximum difference over any number of groups.
      balance.label_proportion: {relation: adapts, id: Bal-ML-7}
      balance.label_distribution: {relation: implements, id: Bal-ML-8}
      balance.*: supports
  - clause: 6.5.3
    title: diversity
    characteristic: true
    summary: The samples differ from one another, and no category is left with too few.
    supply: Name the `label` and the `sensitive` attributes.
    measures:
      diversity.category_size: {relation: implements, id: Div-ML-3}
      diversity.label_richness: {relation: adapts, id: Div-ML-1}
      diversity.label_abundance: {relation: adapts, id: Div-ML-2}
      diversity.*: supports
  - clause: 6.5.4
    title: effectiveness
    characteristic: true
    summary: The features, categories and labels are usable for the learning task.
    supply: Name the `label`, and supply the table with its `features`.
    measures:
      effectiveness.feature: {relation: adapts, id: Eft-ML-1}
      effectiveness.category_size: {relation: adapts, id: Eft-ML-2}
      effectiveness.label: {relation: adapts, id: Eft-ML-3}
  - clause: 6.5.5
    title: identifiability
    characteristic: true
    summary: How readily a person can be singled out from the data.
    supply: List the columns that could single a person out together as `quasi_identifiers`.
    measures:
      identifiability.ratio: {relation: implements, id: Idn-ML-1}
  - clause: 6.5.6
    title: relevance
    characteristic: true
    summary: The features and records bear on the task.
    supply: Name the `label`, and supply the table with its `features`.
    measures:
      relevance.feature: {relation: adapts, id: Rel-ML-1}
      relevance.label_leak: supports
  - clause: 6.5.7
    title: representativeness
    characteristic: true
    summary: The data mirrors the population that the system will meet.
    supply: Give the `population` shares of each `sensitive` attribute under `columns`.
    measures:
      representativeness.coverage: {relation: adapts, id: Rep-ML-1}
      representativeness.*: supports
  - clause: 6.5.8
    title: similarity
    characteristic: true
    summary: How closely the samples resemble one another.
    supply: Supply the table with its `features`, and the training set beside the test set under `data`.
    measures:
      similarity.sample: {relation: adapts, id: Sim-ML-1}
      similarity.tightness: {relation: implements, id: Sim-ML-2}
      similarity.independency: {relation: adapts, id: Sim-ML-3}
      similarity.*: supports
  - clause: 6.5.9
    title: timeliness
    characteristic: true
    summary: The data arrives soon enough after the events that it records.
    supply: Under `columns`, give the date of arrival its `max_delay`, and name the event's date in `after`.
    measures:
      timeliness.items: {relation: implements, id: Tml-ML-1}
