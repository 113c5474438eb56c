"""A classifier for the wines that ship with scikit-learn, tested, saved and loaded again."""

from sklearn.datasets import load_wine
from sklearn.model_selection import train_test_split

import gota

wines = load_wine(as_frame=True)
cultivars = wines.target_names[wines.target]
X, X_test, y, y_test = train_test_split(wines.data, cultivars, stratify=cultivars, random_state=0)

gota.GlobalMLPClassifier().fit(X, y).save("wine.json")

model = gota.load("wine.json")
print(f"Hidden layers {model.hidden_layer_sizes_}, alpha {model.alpha_:g}.")
print(f"Accuracy on {len(y_test)} other wines: {model.score(X_test, y_test):.1%}.")
