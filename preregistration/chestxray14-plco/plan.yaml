format: 1
title: DNetLoc on ChestX-ray14 and PLCO
question: >-
  Does a DenseNet that is trained at 1024 x 1024 on ChestX-ray14 and PLCO reach the AUROCs reported for it in
  arXiv 1803.04565, and what do the outputs for locations add on PLCO?
prior_knowledge: >-
  The published AUROCs were known, from others' transcriptions of the paper. No code, weights or split lists of the
  authors were found, so the networks are trained here. The 70/10/20 split, the PLCO findings and the locations are
  recollections that were not checked against the paper. The epochs, the patience, the resizing and the tolerances are
  our choices. These networks start from random weights. None had been trained on real images when this was written.

datasets:
  nih_official:
    kind: nih
    label: ChestX-ray14, official split
    split: test
    held_out: train_val
  nih_seeded:
    kind: nih
    label: ChestX-ray14, seeded split
    patient_split: &seeded {shares: {test: 0.2, train_val: 0.8}, seed: 2026}
    split: test
    held_out: train_val
  plco:
    kind: table
    label: PLCO
    optional: true
    origin: [plco]
    table:
      name: plco_manifest.csv
      access: &access An approved NCI CDAS project and a transfer agreement. docs/supervised.md describes the files
    images:
      archives: [{name: plco_images.tar, access: *access}]
    id: image_file_name
    unit: plco_id
    patient_split: *seeded
    split: test
    held_out: train_val
    findings:
      [Nodule, Mass, Granuloma, Infiltrate, Scarring, Fibrosis, Bone_Soft_Tissue_Lesion, Cardiac_Abnormality, COPD,
       Effusion, Atelectasis, Hilar_Abnormality,
       Band_1, Band_2, Band_3, Band_4, Band_5, Several_Bands, Left, Right, Diffuse]

models:
  dnet_nih: &network
    kind: dnetloc
    label: DNet, without PLCO
    fit_on: [nih_official]
    preprocess: {fit: squash, size: 1024, filter: bilinear}
    normalise: imagenet
    validation: 0.125  # Of the 80% that are not tested, which gives 70/10/20.
    epochs: 20
    batch_size: 128
    learning_rate: 0.001
    seed: 2026
  dnet:
    <<: *network
    label: DNet
    fit_on: [nih_official, plco]
    omit: &locations [Band_1, Band_2, Band_3, Band_4, Band_5, Several_Bands, Left, Right, Diffuse]
  dnetloc:
    <<: *network
    label: DNetLoc
    fit_on: [nih_official, plco]
  dnetloc_seeded:
    <<: *network
    label: DNetLoc, seeded split
    fit_on: [nih_seeded, plco]

bootstrap: {resamples: 1000, seed: 2026}

analyses:
  nih_alone: {dataset: nih_official, models: [dnet_nih]}
  official: {dataset: nih_official, models: [dnet, dnetloc]}
  seeded: {dataset: nih_seeded, models: [dnetloc_seeded]}
  plco:
    dataset: plco
    models: [dnet, dnetloc]
    findings:
      [Nodule, Mass, Granuloma, Infiltrate, Scarring, Fibrosis, Bone_Soft_Tissue_Lesion, Cardiac_Abnormality, COPD,
       Effusion, Atelectasis, Hilar_Abnormality]
  locations: {dataset: plco, models: [dnetloc], findings: *locations}

hypotheses:
  H1:
    statement: On PLCO's twelve findings, the network with outputs for locations has the higher mean AUROC.
    analysis: plco
    contrast: {model: dnetloc, vs_model: dnet}
    test: superiority

claims:
  official_mean: &official
    analysis: official
    contrast: {model: dnet}
    value: 0.807
    tolerance: 0.02
    source: arXiv 1803.04565, as others transcribe it. Most credit these figures to DNet
  official_edema: {<<: *official, finding: Edema, value: 0.835}
  official_effusion: {<<: *official, finding: Effusion, value: 0.828}
  official_infiltration: {<<: *official, finding: Infiltration, value: 0.709}
  official_mass: {<<: *official, finding: Mass, value: 0.821}
  official_nodule: {<<: *official, finding: Nodule, value: 0.758}
  official_pneumonia: {<<: *official, finding: Pneumonia, value: 0.731}
  official_pneumothorax: {<<: *official, finding: Pneumothorax, value: 0.846}
  seeded_mean: &own
    analysis: seeded
    value: 0.841
    tolerance: 0.02
    source: arXiv 1803.04565, as others transcribe it. The authors' own split has other patients than ours
  seeded_effusion: {<<: *own, finding: Effusion, value: 0.885}
  seeded_mass: {<<: *own, finding: Mass, value: 0.854}
  seeded_nodule: {<<: *own, finding: Nodule, value: 0.774}
  seeded_pneumothorax: {<<: *own, finding: Pneumothorax, value: 0.872}
