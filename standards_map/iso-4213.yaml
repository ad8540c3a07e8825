id: ISO/IEC TS 4213:2022
title: Assessment of classification performance
source: primary
clauses:
  - clause: 5.3.2
    title: data representativeness and bias
    summary: A performance figure is only as good as the match between the data and real use.
    measures: [balance.*, diversity.*, representativeness.*, similarity.absent_groups, similarity.shift]
  - clause: 5.3.7
    title: limiting information leakage
    summary: What the model is tested on must not have reached it in training, nor may the label hide among the features.
    measures: [similarity.leakage, relevance.label_leak]
  - clause: 5.3.9
    title: ground truth
    summary: The labels that outputs are compared with need to be trustworthy themselves.
    measures: [accuracy.label, completeness.label, consistency.label_conflicts]
  - clause: 5.3.13
    title: appropriate baselines
    summary: A result means little until it is set beside a simple alternative.
    measures: [correctness.baseline_gain, correctness.majority_accuracy]
  - clause: "6"
    title: statistical measures of performance
    summary: The figures and curves that describe how well a classifier does.
    measures: [correctness.*]
  - clause: 6.2.2
    title: confusion matrix
    summary: The count of cases for each pair of true and predicted class.
    measures: [correctness.accuracy]
  - clause: 6.2.3
    title: accuracy
    summary: The share of cases that are classified correctly.
    measures:
      correctness.accuracy: implements
  - clause: 6.2.4
    title: precision, recall and specificity
    summary: How often positive predictions are right, and how many positives and negatives are recognized.
    measures:
      correctness.precision: implements
      correctness.recall: implements
      correctness.specificity: implements
  - clause: 6.2.5
    title: F1 score
    summary: Precision and recall in one figure, weighted equally.
    measures:
      correctness.f1: implements
  - clause: 6.2.6
    title: Fβ
    summary: Precision and recall in one figure, with a chosen weight on recall.
    measures:
      correctness.f_beta: implements
  - clause: 6.2.7
    title: Kullback-Leibler divergence
    summary: How far the distribution of predicted classes lies from that of the true ones.
    measures:
      correctness.kl_divergence: adapts
  - clause: 6.3.6
    title: ROC curve and its area
    summary: True against false positive rate over all cut-offs.
    measures:
      correctness.roc_auc: implements
