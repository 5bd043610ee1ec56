"""What is most worth a look after a run: where the model fails, doubtful votes, annotators and next votes.

Shapes are written with these letters. N: items. M: votes. A: annotators. K: classes. V: the questions that
a vote answers, each with C possible answers. One choice among K classes is one question with K answers, and
multi-label data has K questions of yes or no. A scale has a question for each step: lower, or higher?

The model's prediction for an item is counted as a few extra votes, `model_votes`. Added to the real votes,
they are the parameters of a Dirichlet distribution over what a whole crowd would answer.
"""
