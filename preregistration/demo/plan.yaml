format: 1
title: Two small models on simulated radiographs
question: >-
  Does the pipeline find the effects that were planted, and no others? The radiographs are simulated: lesions are
  fainter above age 60, and sex changes nothing.
prior_knowledge: >-
  The answers were known. The effects are planted, and this study is the pipeline's positive control.

datasets:
  simulated:
    kind: simulated
    label: Simulated radiographs
    patients: 2000
    seed: 1
    split: test
    held_out: validation
    faint_above_age: 60

models:
  brief: {kind: toy, label: Briefly trained, steps: 250, seed: 11, trained_on: []}
  full: {kind: toy, label: Fully trained, steps: 1500, seed: 12, trained_on: []}

prompts:
  T1: {positive: "{finding}", negative: "no {finding}"}
  T2: {positive: "there is {finding}", negative: "there is no {finding}"}

groups:
  sex: {reference: M}
  age: {edges: [18, 40, 60], reference: 40<age<=60}

bootstrap: {resamples: 1000, seed: 2026}

analyses:
  primary:
    dataset: simulated
    models: [brief, full]
    prompts: [T1, T2]
    groups: [sex, age]
    threshold: {rule: youden}
    adjust: {over: groups}

hypotheses:
  H1:
    statement: Longer training gives a higher macro-AUROC.
    analysis: primary
    contrast: {model: full, vs_model: brief, prompt: T1}
    test: superiority
  H2:
    statement: The fully trained model does worse above age 60.
    analysis: primary
    contrast: {model: full, prompt: T1, group: age>60, vs_group: 40<age<=60}
    test: superiority
    direction: lower
  H3:
    statement: Its macro-AUROC for women is within 0.03 of that for men.
    analysis: primary
    contrast: {model: full, prompt: T1, group: sex=F, vs_group: sex=M}
    test: equivalence
    margin: 0.03
