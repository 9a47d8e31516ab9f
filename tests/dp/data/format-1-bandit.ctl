exactlearn controller 1
{"model": "Bandit", "keywords": {"prior_a": ["1", "1"], "prior_b": ["1", "1"]}, "horizon": 9, "exact": false, "value": 5.387896825396825, "payload_bytes": 180}
x5Ž1ƒ0ïl„)¡¤@À(S (OÉ(Säqy
ÏH™YcŒ|³{ë³PµÃº‡{¨»q{ÿÌª¦___u7=>.Ã}7³¦_žk;nªfX¬_à·I£´AR/Å$ˆ+Jé…ƒ¡@ÜÙ‹™/x°Pjw¿rXTî‘Å0ÏàRR:!€M­£Â™%.Î …œòHÆLÁ1¥Ár–¦c§+E9b¹Öý‹XÖ\)ê¿“\Š-ÎÅ­è”5âþ{WPÊÕã#·ñˆ#ˆ