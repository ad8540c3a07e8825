id: Regulation (EU) 2024/1689
title: AI Act, as amended by 2026/1744
source: primary
clauses:
  - clause: Art. 9
    title: risk management
    summary: A high-risk system's risks are managed throughout its life.
    records: [risks, treatments]
    needed: A process over the system's whole life, which covers foreseeable misuse.
  - clause: Art. 9(5)
    title: residual risk
    summary: The risk that remains after treatment is judged acceptable.
    records: [risk criteria, residual risks]
    needed: A judgement of the overall residual risk.
  - clause: Art. 9(8)
    title: metrics and thresholds fixed beforehand
    summary: Tests are judged by measures and limits that were chosen in advance.
    records: [criteria]
    needed: Proof that the criteria came before the test.
  - clause: Art. 10(2)(b)
    title: origin
    summary: Data governance covers how the data was collected and where it came from.
    measures: [traceability.values, credibility.source]
    records: [sampling]
    needed: Why personal data was first collected.
  - clause: Art. 10(2)(c)
    title: preparation
    summary: Data governance covers labelling, cleaning and similar steps.
    records: [preparation]
    needed: How the data was labelled and cleaned before the audit.
  - clause: Art. 10(2)(d)
    title: assumptions
    summary: Data governance covers what the data is taken to stand for.
    needed: What the label and the features are taken to stand for.
  - clause: Art. 10(2)(e)
    title: availability and suitability
    summary: Data governance covers whether there is enough of the right data.
    measures: [diversity.category_size]
    records: [data]
    needed: A judgement that the data is enough for the purpose.
  - clause: Art. 10(2)(f)
    title: examining bias
    summary: The data is examined for bias that could harm or discriminate.
    measures: [balance.*, diversity.*, representativeness.*, fairness.*]
    records: [group rates]
    needed: Unrecorded groups, and feedback into later data.
  - clause: Art. 10(2)(g)
    title: acting on it
    summary: Bias that the examination finds is prevented or reduced.
    records: [treatments]
    needed: Proof that the treatment worked.
  - clause: Art. 10(2)(h)
    title: gaps
    summary: Shortcomings of the data are identified, with ways to close them.
    measures: [completeness.*, diversity.category_size]
    records: [gaps]
    needed: How each gap will be closed.
  - clause: Art. 10(3)
    title: relevance, representativeness, errors, completeness
    summary: The data suits its purpose, mirrors the people concerned, and has as few errors and gaps as possible.
    measures: [accuracy.*, completeness.*, consistency.*, relevance.*, representativeness.*]
    needed: A judgement that the data is relevant and represents the people concerned, which no pass here shows.
  - clause: Art. 10(4)
    title: setting of use
    summary: The data reflects the place and circumstances in which the system will be used.
    measures: [representativeness.*]
    needed: A description of where and how the system is used.
  - clause: Art. 13(3)(b)(ii)
    title: accuracy
    summary: Deployers are told how accurate the system was in tests.
    measures: [correctness.*]
    records: [performance]
    needed: These figures in the instructions for use.
  - clause: Art. 13(3)(b)(v)
    title: performance per group
    summary: Deployers are told, where appropriate, how the system does for particular groups.
    measures:
      - fairness.equalized_odds
      - fairness.equal_opportunity
      - fairness.predictive_equality
      - fairness.conditional_use_accuracy
      - fairness.predictive_parity
      - fairness.overall_accuracy
    records: [group rates]
    needed: These figures in the instructions for use.
  - clause: Art. 14
    title: human oversight
    summary: People can supervise the system while it is in use.
    measures: [controllability.*]
    needed: How people are enabled to follow, overrule and stop the system.
  - clause: Art. 15(3)
    title: declared accuracy
    summary: The instructions for use state the accuracy and how it is measured.
    measures: [correctness.*]
    records: [performance]
    needed: The declared levels, in the instructions for use.
  - clause: Art. 15(4)
    title: resilience
    summary: The system withstands errors and faults.
    measures: [robustness.*]
    needed: Fallbacks, and the control of feedback loops.
  - clause: Annex IV 1
    title: description
    source: secondary
    summary: The documentation says what the system is and what it is for.
    records: [purpose]
    needed: The provider, interfaces and instructions for use.
  - clause: Annex IV 2(d)
    title: data
    source: secondary
    summary: The documentation describes the data sets and how they were obtained.
    measures: [accuracy.*, completeness.*, consistency.*, balance.*, diversity.*, representativeness.*]
    records: [data, sampling]
    needed: How the data was labelled and cleaned.
  - clause: Annex IV 2(g)
    title: testing
    source: secondary
    summary: The documentation holds the test procedures and results, in reports that bear a date and a signature.
    measures: [correctness.*, fairness.*]
    records: [signature]
    needed: The test procedures and logs.
  - clause: Annex IV 3
    title: accuracy per group
    source: secondary
    summary: The documentation gives the system's abilities and limits for the groups that it is used on.
    measures:
      - fairness.equalized_odds
      - fairness.equal_opportunity
      - fairness.predictive_equality
      - fairness.conditional_use_accuracy
      - fairness.predictive_parity
      - fairness.overall_accuracy
    records: [group rates]
    needed: Foreseeable unintended outcomes.
  - clause: Annex IV 4
    title: why the metrics fit
    source: secondary
    summary: The documentation justifies the choice of performance measures.
    records: [choice of measures]
    needed: Why the measures of correctness fit.
  - clause: Annex IV 5
    title: risk management
    source: secondary
    summary: The documentation describes how risks are managed.
    records: [risks]
    needed: A description of the risk management system.
  - clause: Annex IV 6
    title: changes
    source: secondary
    summary: The documentation records what was changed over the system's life.
    records: [changes]
    needed: The changes to the system itself.
  - clause: Annex IV 9
    title: monitoring
    source: secondary
    summary: The documentation describes how performance is followed once the system is on the market.
    measures: [adaptability.*]
    needed: A plan for monitoring on the market.
