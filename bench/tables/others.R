# Writes the other tables of docs/ensemble.md into tuning/ and unseen/, shuffled and with the target last.
# It needs Debian's r-cran-mlbench, r-cran-modeldata, r-cran-kernlab and r-cran-ggplot2.
export <- function(folder, package, name, target, drop = c()) {
  data(list = name, package = package)
  table <- as.data.frame(get(name))
  table <- table[!is.na(table[[target]]), c(setdiff(names(table), c(target, drop)), target)]
  set.seed(1)
  table <- table[sample(nrow(table)), ]
  if (is.factor(table[[target]])) table[[target]] <- paste0("c", as.integer(table[[target]]))
  dir.create(folder, showWarnings = FALSE)
  write.csv(table, file.path(folder, paste0(name, ".csv")), row.names = FALSE)
}

export("tuning", "mlbench", "BostonHousing", "medv")
export("tuning", "mlbench", "Glass", "Type")
export("tuning", "mlbench", "PimaIndiansDiabetes2", "diabetes")
export("tuning", "mlbench", "Sonar", "Class")
export("tuning", "mlbench", "Vehicle", "Class")
export("tuning", "modeldata", "concrete", "compressive_strength")
export("tuning", "modeldata", "credit_data", "Status")
export("tuning", "modeldata", "mlc_churn", "churn")
export("tuning", "modeldata", "Sacramento", "price")

export("unseen", "ggplot2", "diamonds", "price")
export("unseen", "kernlab", "spam", "type")
export("unseen", "mlbench", "Ionosphere", "Class")
export("unseen", "mlbench", "Satellite", "classes")
export("unseen", "mlbench", "Servo", "Class")
export("unseen", "mlbench", "Soybean", "Class")
export("unseen", "mlbench", "Vowel", "Class")
export("unseen", "modeldata", "ames", "Sale_Price")
export("unseen", "modeldata", "attrition", "Attrition")
export("unseen", "modeldata", "biomass", "HHV", c("sample", "dataset"))
export("unseen", "modeldata", "cells", "class", "case")
export("unseen", "modeldata", "hpc_data", "class")
export("unseen", "modeldata", "wa_churn", "churn")
