"""The English words that the sentence splitter knows."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Something always follows these, so their full stop ends no sentence.
LEAD_INS = _words("cf dr e.g eg i.e ie mr mrs prof st viz vs")

# Their full stop ends a sentence only before one of the OPENERS.
ABBREVIATIONS = _words(
    """
    al anal anhyd app approx aq art at atm av avg biochem biol bp ca calc calcd cat ch chap chem
    co conc concd corp dept diam dil ed eds eq eqn eqns eqs equiv esp est etc exp ext fig figs inc
    incl ind int jr lab lett lit ltd max mfg mol mt natl no nos nr pharm phys pp proc prod pt pvt
    ref refs resp rev sat satd sci sect ser soc soln sp spp sr ssp subsp suppl tab tbl technol temp
    univ var ver vol vols wt
    jan feb mar apr jun jul aug sep sept oct nov dec
    """
)

# A capital letter after one of these is a name, not a person's initial.
LETTERED = _words("appendix buffer figure group hepatitis sample solution table type vitamin")

# As written. A number after one of these is no list marker, even at the start of a line.
NUMBERED = _words("Figure Scheme Section Table day group pH step")

# No sentence ends with one of these, so a line that does is wrapped.
CONNECTIVES = _words(
    """
    a about after an and are as at be been before between but by during for from had has have if
    in into is its of on onto or over per than that the their these this those to under using via
    was were when where which while with within without
    """
)

HEADINGS = _words(
    """
    abstract background conclusion conclusions discussion experimental introduction materials
    method methods procedure protocol reagents references results summary synthesis
    """
)

# Capitalised, these open a sentence or a protocol's step far more often than they are a name.
OPENERS = (
    CONNECTIVES
    | HEADINGS
    | _words(
        """
        according additionally afterward afterwards all also although among another because both
        briefly compared despite each finally first following further furthermore hence here
        however it many meanwhile moreover most next no none note now once one only other our
        overall patients prior samples second several since some subsequently such then there
        thereafter therefore they three thus twenty two typically unless until upon we whereas you

        add adjust aliquot allow analyse analyze anneal apply aspirate autoclave avoid block boil
        bring calcine carefully centrifuge check chill clean close collect combine continue cool
        count cover cut decant digest dilute discard dispense dissolve do dry elute ensure
        equilibrate evaporate extract fill filter fix flick freeze gently grind grow harvest heat
        homogenise homogenize immediately incubate inoculate insert invert keep label leave let
        load lyse make measure mix open pellet perform pipet pipette place pour precipitate prepare
        press proceed purify put read record remove repeat replace resuspend rinse run seal set
        shake slowly soak sonicate spin spread stain sterilise sterilize stir store take thaw
        transfer turn use vortex wait warm wash weigh
        """
    )
)
