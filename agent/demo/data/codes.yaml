# Model-written. Each drug, by the words that its name begins with, has its ingredient's RxNorm code and name.
drugs:
  acetaminophen: ["161", acetaminophen]
  adalimumab: ["327361", adalimumab]
  albuterol: ["435", albuterol]
  alendronate: ["46041", alendronate]
  allopurinol: ["519", allopurinol]
  amlodipine: ["17767", amlodipine]
  anastrozole: ["84857", anastrozole]
  apixaban: ["1364430", apixaban]
  aspirin: ["1191", aspirin]
  atorvastatin: ["83367", atorvastatin]
  azathioprine: ["1256", azathioprine]
  azithromycin: ["18631", azithromycin]
  bisoprolol: ["19484", bisoprolol]
  bumetanide: ["1808", bumetanide]
  bupropion: ["42347", bupropion]
  capecitabine: ["194000", capecitabine]
  carboplatin: ["40048", carboplatin]
  carvedilol: ["20352", carvedilol]
  chlorthalidone: ["2409", chlorthalidone]
  ciprofloxacin: ["2551", ciprofloxacin]
  cisplatin: ["2555", cisplatin]
  clobetasol: ["2590", clobetasol]
  clopidogrel: ["32968", clopidogrel]
  denosumab: ["993449", denosumab]
  dexamethasone: ["3264", dexamethasone]
  diclofenac: ["3355", diclofenac]
  donepezil: ["135447", donepezil]
  doxycycline: ["3640", doxycycline]
  empagliflozin: ["1545653", empagliflozin]
  eplerenone: ["298869", eplerenone]
  escitalopram: ["321988", escitalopram]
  ezetimibe: ["341248", ezetimibe]
  famotidine: ["4278", famotidine]
  Farxiga: ["1488564", dapagliflozin]
  ferrous sulfate: ["24947", ferrous sulfate]
  fluticasone: ["41126", fluticasone]
  furosemide: ["4603", furosemide]
  glipizide: ["4821", glipizide]
  hydrochlorothiazide: ["5487", hydrochlorothiazide]
  hydroxychloroquine: ["5521", hydroxychloroquine]
  infliximab: ["191831", infliximab]
  insulin glargine: ["274783", insulin glargine]
  insulin lispro: ["86009", insulin lispro]
  lamotrigine: ["28439", lamotrigine]
  letrozole: ["72965", letrozole]
  leuprolide: ["42375", leuprolide]
  levetiracetam: ["114477", levetiracetam]
  levofloxacin: ["82122", levofloxacin]
  levothyroxine: ["10582", levothyroxine]
  linagliptin: ["1100699", linagliptin]
  lisinopril: ["29046", lisinopril]
  losartan: ["52175", losartan]
  memantine: ["6719", memantine]
  metformin: ["6809", metformin]
  methotrexate: ["6851", methotrexate]
  metoprolol: ["6918", metoprolol]
  montelukast: ["88249", montelukast]
  naproxen: ["7258", naproxen]
  nicotine: ["7407", nicotine]
  nifedipine: ["7417", nifedipine]
  nitrofurantoin: ["7454", nitrofurantoin]
  nivolumab: ["1597876", nivolumab]
  omeprazole: ["7646", omeprazole]
  ondansetron: ["26225", ondansetron]
  oxaliplatin: ["32592", oxaliplatin]
  paclitaxel: ["56946", paclitaxel]
  pantoprazole: ["40790", pantoprazole]
  pembrolizumab: ["1547545", pembrolizumab]
  pemetrexed: ["68446", pemetrexed]
  prednisone: ["8640", prednisone]
  ramipril: ["35296", ramipril]
  rosuvastatin: ["301542", rosuvastatin]
  semaglutide: ["1991302", semaglutide]
  sertraline: ["36437", sertraline]
  sevelamer: ["214824", sevelamer]
  simvastatin: ["36567", simvastatin]
  sitagliptin: ["593411", sitagliptin]
  spironolactone: ["9997", spironolactone]
  sumatriptan: ["37418", sumatriptan]
  tamoxifen: ["10324", tamoxifen]
  ticagrelor: ["1116632", ticagrelor]
  tiotropium: ["69120", tiotropium]
  topiramate: ["38404", topiramate]
  torsemide: ["38413", torsemide]
  triamcinolone: ["10759", triamcinolone]
  Trulicity: ["1551291", dulaglutide]
  varenicline: ["591622", varenicline]
  warfarin: ["11289", warfarin]
  Xarelto: ["1114195", rivaroxaban]
# SNOMED CT. Some codes are broader than the name, as a chart's often are.
procedures:
  Bronchoscopy with biopsy: "10847001"
  Catheter ablation of atrial fibrillation: "18286008"
  Colonoscopy: "73761001"
  Coronary angiography: "33367005"
  Coronary artery bypass graft: "232717009"
  CT of head: "303653007"
  CT-guided lung biopsy: "78603008"
  Electrical cardioversion: "180325003"
  Hemodialysis: "302497006"
  Implantable cardioverter-defibrillator insertion: "395218007"
  Laparoscopic cholecystectomy: "45595009"
  Lumpectomy: "392021009"
  Mastectomy: "69031006"
  Mohs surgery: "418024000"
  MRI of brain: "816077007"
  Palliative radiation therapy: "108290001"
  Percutaneous coronary intervention: "415070008"
  Radiation therapy: "108290001"
  Radical prostatectomy: "26294005"
  Sigmoid colectomy: "84604002"
  Total knee replacement: "609588000"
  Transthoracic echocardiogram: "433236007"
