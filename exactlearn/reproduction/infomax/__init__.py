"""The parts that reproduce Butko and Movellan's paper, Learning to Learn."""
