# Trains on one simulated season and predicts the next.

library(FIT, warn.conflicts = FALSE)
print_heading <- function(text) cat("\n==", text, "\n")

print_heading("Training on the first season")
training <- example.data()
models <- train(training$expression, training$attribute, training$weather)
models

print_heading("The first gene")
unlist(models)[[1]]

print_heading("The correlation of prediction and observation in the next season")
testing <- example.data("prediction")
predicted <- prediction.matrix(models, testing$attribute, testing$weather)
round(diag(cor(predicted, testing$expression[, colnames(predicted)])), 2)
