id: ISO/IEC 42001:2023
title: AI management system
source: secondary
clauses:
  - clause: 6.1.2
    title: AI risk assessment
    summary: The organization has a process for assessing its AI risks.
    records: [risk criteria, risks]
    needed: The organisation's written process, and risks that data cannot show.
  - clause: 6.1.3
    title: AI risk treatment
    summary: The organization has a process for treating its AI risks.
    records: [treatments, residual risks]
    needed: The choice of controls, with reasons, and management's approval.
  - clause: 6.1.4
    title: AI system impact assessment
    summary: The organization has a process for assessing what its systems do to people and society.
    records: [purpose, risks]
    needed: A written process that covers society and foreseeable misuse.
  - clause: "8.2"
    title: AI risk assessment
    summary: Risks are assessed at intervals and after significant changes.
    records: [risks, changes]
    needed: The planned intervals, and what sets off a new assessment.
  - clause: "8.3"
    title: AI risk treatment
    summary: The treatment plan is carried out and its effect is checked.
    records: [treatments]
    needed: Proof that each plan was carried out and worked.
  - clause: "9.1"
    title: monitoring, measurement, analysis and evaluation
    summary: The organization settles what it measures and how, and keeps the results.
    measures: [correctness.*, fairness.*]
    records: [criteria]
    needed: When to measure, and how well the management system itself works.
  - clause: A.5.4
    title: impact on individuals or groups
    summary: The system's effects on people and on groups of them are assessed.
    measures: [fairness.*]
    records: [group rates, risks]
    needed: Effects that outputs do not show, and groups that nobody recorded.
  - clause: A.6.2.4
    title: verification and validation
    summary: The system is tested by stated methods against stated criteria.
    measures: [correctness.*, fairness.*, robustness.*]
    records: [criteria]
    needed: A test plan, and the criteria for release.
  - clause: A.6.2.6
    title: operation and monitoring
    summary: The system is watched and maintained while in use.
    measures: [adaptability.*]
    records: [changes]
    needed: Procedures for monitoring, repair, updates and support.
  - clause: A.6.2.7
    title: technical documentation
    summary: Each interested party gets the technical account that it needs.
    records: [purpose, data]
    needed: The design, and which party gets which documents.
  - clause: A.7.4
    title: quality of data
    summary: Requirements for data quality are set, and the data meets them.
    measures: [accuracy.*, completeness.*, consistency.*, balance.*, diversity.*, representativeness.*]
    records: [criteria]
    needed: The same for any data set that was not audited.
  - clause: A.7.5
    title: data provenance
    summary: Where the data came from and what happened to it is recorded.
    measures: [traceability.values, credibility.source]
    records: [data, sampling]
    needed: A record of each change and transfer of the data.
  - clause: A.7.6
    title: data preparation
    summary: The methods of preparing the data are chosen and recorded.
    records: [preparation]
    needed: How the data was prepared before the audit, and why.
