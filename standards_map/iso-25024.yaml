id: ISO/IEC 25024:2015
title: Measurement of data quality
source: secondary
follows: ISO/IEC 25012:2008
clauses:
  - clause: "8.2"
    title: accuracy
    measures:
      accuracy.syntactic: {relation: implements, id: Acc-I-1}
      accuracy.range: {relation: implements, id: Acc-I-7}
      accuracy.outliers: {relation: implements, id: Acc-I-4}
  - clause: "8.3"
    title: completeness
    measures:
      completeness.feature: {relation: implements, id: Com-I-2}
  - clause: "8.4"
    title: consistency
    measures:
      consistency.format: {relation: implements, id: Con-I-2}
      consistency.semantic: {relation: implements, id: Con-I-6}
      consistency.referential: {relation: adapts, id: Con-I-1}
  - {clause: "8.5", title: credibility}
  - {clause: "8.6", title: currentness}
  - {clause: "8.7", title: accessibility}
  - {clause: "8.8", title: compliance}
  - {clause: "8.9", title: confidentiality}
  - {clause: "8.10", title: efficiency}
  - {clause: "8.11", title: precision}
  - {clause: "8.12", title: traceability}
  - {clause: "8.13", title: understandability}
  - {clause: "8.14", title: availability}
  - {clause: "8.15", title: portability}
  - {clause: "8.16", title: recoverability}
