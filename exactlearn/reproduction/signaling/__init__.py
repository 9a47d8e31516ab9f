"""The parts that reproduce Catteeuw, De Beule and Manderick's paper on Roth-Erev learning."""
