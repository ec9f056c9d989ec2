"""Sentence patterns and word lists for the demo's corpora. All of it is model-written."""

from typing import NamedTuple


class Topic(NamedTuple):
    """Any subject, deed and setting of a topic make a sentence together."""

    subjects: tuple[str, ...]
    deeds: tuple[str, ...]
    settings: tuple[str, ...]


def _topic(subjects: str, deeds: str, settings: str) -> Topic:
    return Topic(*(tuple(phrases.split(", ")) for phrases in (subjects, deeds, settings)))


TOPICS = {
    "haunting": _topic(
        "the ghost, a pale shape, the dead man, a restless spirit, a faceless figure, "
        "the drowned sailor, a cold presence, an old voice, the phantom, a grey shadow",
        "knocked three times, whispered her name, blew out the candle, moaned softly, "
        "passed through the wall, dragged a chain, rose from the grave, vanished, "
        "chilled the air, stared from the portrait, made her scream, frightened the dog",
        "at midnight, in the fog, by the churchyard, on the icy stairs, after the funeral, "
        "in the empty room, under a pale light, while the vicar prayed",
    ),
    "burglary": _topic(
        "the thief, a false guest, the burglar, his accomplice, a gloved man, the smuggler, "
        "the gang, a swindler, the lookout, the suspect",
        "stole the silver, copied the keys, forced the lock, cut the telephone wire, "
        "emptied the strongbox, studied the plan, wiped off the fingerprints, broke the glass, "
        "filled a heavy bag, gave a false name, pocketed the watch, dug up the money",
        "before the constable came, with the engine running, behind the bank, with a crowbar, "
        "while the owner slept, for a share of the loot, without a witness, and fled by boat",
    ),
    "astronomy": _topic(
        "the astronomer, a space probe, the telescope, an orbiting satellite, the observatory, "
        "a physicist, the rover, the mission team, a radio dish, the astronaut",
        "mapped a galaxy, tracked a comet, measured the redshift, photographed Saturn, "
        "found an exoplanet, timed a pulsar, sampled an asteroid, recorded a solar flare, "
        "observed a supernova, computed the orbit, scanned a nebula, detected a quasar",
        "beyond Jupiter, in infrared, during the eclipse, near the Milky Way, after launch, "
        "from lunar orbit, across many parsecs, in zero gravity",
    ),
    "football": _topic(
        "the striker, the goalkeeper, a young winger, the home team, the captain, a defender, "
        "the substitute, the midfielder, the league leaders, the visiting side",
        "scored twice, saved a penalty, won a corner, hit the crossbar, took a free kick, "
        "got a yellow card, headed the equaliser, lost possession, beat the offside trap, "
        "lifted the trophy, made a tackle, crossed the ball",
        "in extra time, before half time, in the cup final, at the stadium, this season, "
        "in the derby, as the fans cheered, despite the referee",
    ),
    "other": _topic(
        "my sister, the baker, a neighbour, the teacher, our cousin, the postman, an old friend, "
        "the gardener, her mother, the shopkeeper",
        "made a pot of tea, painted the shutters, bought some bread, washed the dishes, "
        "peeled potatoes, chose a present, listened to the radio, baked a cake, "
        "watered the beans, folded the laundry, mended a scarf, cooked some soup",
        "on Thursday, after lunch, in the kitchen, as usual, at the weekend, in the spring, "
        "before the rain, for a birthday",
    ),
}
