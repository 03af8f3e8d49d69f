"""The names under which tools export each field."""

import re
import unicodedata
from functools import lru_cache
from typing import Literal

Where = Literal["anywhere", "reviews", "lists"]
"""Some names mean one thing in a file of reviews, and another in a list with a row for each item."""

_OF_REVIEW = "(reviews?|comment|rating)?"
# WordPress calls a review a comment, but to Yotpo a comment is the shop's reply, with its own date and visibility.
_NOT_OF_REPLY = "(reviews?|rating)?"
_PRODUCT = "(product|item)"
_PERSON = "(user|customer|reviewer|rater|author|consumer|buyer|voter|member|shopper|client)"
_RATINGS = "(ratings?|reviews?|votes?)"
_WHOSE = "(total|user|customer|product|published|approved|global|aggregaterating)?"
_SCORE = "(starrating|ratings?|stars?|score)"
_HOW_MANY = "(total|num|numof|numberof|noof|nb|n|countof)"
_MADE = "(created?|creation|submit|submitted|submission|posted|added|written|commented|reviewed|rated|voted)"
_TIME = "(at|on|date|time|datetime|dateandtime|timestamp)"
_CHANGED = "(last)?(updated?|modified|modification|edited)"
_BUYER = "(buyer|purchase|purchaser|owner|customer|order|review)"

# Each pattern must match a whole name in the form of `plain`. For one field, an earlier line wins.
ALIASES: tuple[tuple[str, Where, str], ...] = (
    ("item", "anywhere", "item|itemid"),
    ("item", "anywhere", f"({_PRODUCT}|url)?(handle|slug)"),
    ("item", "anywhere", f"({_PRODUCT}|abstractproduct)?skus?(id|code)?"),
    ("item", "anywhere", "(product)?asins?"),
    ("item", "anywhere", "(shopify|external)?productid|productexternalid|idproduct|prodid|pid|pageid"),
    ("item", "anywhere", f"({_PRODUCT}|article)(code|number|no|nr|ref|reference|key|identifier)"),
    ("item", "anywhere", "(movie|film|book|app|game|listing|business|article|recipe|course|hotel|place|video)id"),
    ("item", "anywhere", "packagename|tconst|artikel(nummer|nr)|produkt(id|nummer)|(comment)?postid"),
    ("item", "anywhere", "variant(sku|id)|entitypkvalue"),
    ("item", "lists", "id|entityid"),
    ("item", "anywhere", "parentasin|isbn(10|13)?|ean|gtin|upc|barcode|mpn"),
    ("rating", "anywhere", "rating"),
    ("rating", "anywhere", f"(reviews?|user|customer|reviewer){_SCORE}|starratings?|stars?"),
    ("rating", "anywhere", "rating(value|score|stars?)|(numberof|num)stars|starsgiven|overall"),
    ("rating", "anywhere", "reviewratingratingvalue|bewertung|sterne|valoracion|puntuacion|valutazione"),
    ("rating", "anywhere", "score|value|rate|grade"),
    ("rating", "anywhere", "ratings"),
    ("rating", "anywhere", "vote|votetype|votevalue|votedup|thumbs?|liked"),
    ("id", "reviews", "review(id|uuid|number|no)|idreview"),
    ("id", "reviews", "(rating|vote|feedback|recommendation)(id|uuid)|feedback(number|no)"),
    ("id", "reviews", "commentid|metaobjecthandle"),
    ("id", "reviews", "id|uuid|idoid"),
    ("item", "lists", "(review|comment|question|answer)id"),
    ("rater", "reviews", "rater"),
    ("rater", "reviews", f"{_OF_REVIEW}{_PERSON}(user)?(id|uuid|reference)|idcustomer|authorsteamid"),
    ("rater", "reviews", f"{_OF_REVIEW}{_PERSON}?email(address)?"),
    ("rater", "reviews", "user"),
    ("date", "anywhere", "at"),
    ("date", "reviews", f"{_NOT_OF_REPLY}({_MADE}{_TIME}?|date{_MADE}?)(utc|gmt)|unix(review)?time(stamp)?"),
    ("date", "reviews", f"(reviews?|rating|vote){_TIME}|dateofreview"),
    ("date", "anywhere", "date|datum"),
    ("date", "reviews", f"{_NOT_OF_REPLY}({_MADE}{_TIME}?|(date|time|timestamp){_MADE}|dateadd)"),
    ("date", "reviews", "timestamp|datetime|reviewsubmitmillissinceepoch|fecha"),
    ("date", "reviews", f"{_OF_REVIEW}(publish(ed)?{_TIME}|datepublished|publicationdate)|time"),
    ("date", "reviews", "commentdate(utc|gmt)"),
    ("date", "reviews", f"comment({_MADE}{_TIME}?|{_TIME})"),
    ("date", "lists", "asof(date)?|(snapshot|scraped?|crawled|fetched)(at|date)|timestamp"),
    ("updated_at", "reviews", f"{_OF_REVIEW}({_CHANGED}{_TIME}?|(date|timestamp){_CHANGED})(utc|gmt)?"),
    ("published", "reviews", f"{_NOT_OF_REPLY}(is)?(published?|approved|visible|public|active|live|enabled)"),
    ("published", "reviews", f"{_NOT_OF_REPLY}(is)?(shown?|display(ed)?|accepted)|commentapproved|validate"),
    ("published", "reviews", "freigegeben|freigeschaltet|veroffentlicht|aktiv|publie|approuve|publicado|statut"),
    ("published", "reviews", f"{_OF_REVIEW}(moderation|approval|publish|published|publication)?status(id|code)?"),
    ("published", "reviews", f"{_OF_REVIEW}(moderation|approval|publish)?state|moderation|visibility"),
    ("published", "reviews", "curated"),
    ("hidden", "reviews", f"{_OF_REVIEW}(is)?(hidden|deleted|removed|spam|rejected|unpublished|archived)"),
    ("hidden", "reviews", "(deleted|removed|hidden)(at|on)"),
    ("verified", "reviews", f"{_OF_REVIEW}(is)?verif(ied|y){_BUYER}"),
    ("verified", "reviews", f"{_OF_REVIEW}(is)?verified|(meta|revieweris)verified|reviewertype|usertype"),
    ("aspect", "reviews", "((rating)?(aspect|criterion|criteria)|ratingdimension)(name|code|id)?|rating(code|name)"),
    ("source", "anywhere", "source"),
    ("title", "anywhere", f"({_PRODUCT}|movie|book|app|game)(title|name)|produktname|artikelname"),
    ("title", "lists", "title|name|posttitle|titel"),
    ("title", "anywhere", "product|produkt|artikel|produit|producto"),
    ("category", "anywhere", "category|categories"),
    ("category", "anywhere", f"({_PRODUCT}|main|primary)?categor(y|ies)(names?|path|tree)?|kategorien?"),
    ("category", "anywhere", "collections?|genres?|producttype|department(name)?"),
    ("parent", "anywhere", "parent"),
    ("parent", "lists", f"parent{_PRODUCT}?(id|sku|handle|asin)?|itemgroupid|variantof"),
    ("active", "lists", "(is)?(active|enabled)"),
    ("active", "lists", "(is)?(published|visible)|(product|post)?status|productonline|publishedononlinestore"),
    ("up", "lists", "(total|num)?(ups?|upvotes?|votesup|thumbsup|likes?|positives?)(count)?"),
    ("up", "lists", f"(total|num)?positive{_RATINGS}|helpful(yes|votes|count)?|yes(votes)?"),
    ("down", "lists", "(total|num)?(downs?|downvotes?|votesdown|thumbsdown|dislikes?|negatives?)(count)?"),
    ("down", "lists", f"(total|num)?negative{_RATINGS}|(not|un)helpful(votes|count)?|helpfulno|no(votes)?"),
    ("average", "lists", f"(average|avg|mean)(review|user|customer)?{_SCORE}?"),
    ("average", "lists", f"({_RATINGS}|stars?|score)(average|avg|mean)|aggregaterating(ratingvalue)?"),
    ("average", "lists", f"(overall|product|total){_SCORE}(?<!ratings)|ratingrate|durchschnitt(sbewertung)?"),
    ("count", "lists", f"{_WHOSE}(ratings?|votes?)(count|total|num|number)"),
    ("count", "lists", f"{_HOW_MANY}{_WHOSE}(ratings?|votes)|anzahl(bewertungen)?"),
    ("count", "lists", f"{_WHOSE}reviews?(count|total|num)"),
    ("count", "lists", f"{_HOW_MANY}{_WHOSE}reviews"),
    ("count", "lists", "count|n|total|totalcount|frequency"),
    ("count", "lists", "ratings|reviews|votes|bewertungen"),
    # Never read. They show that a row is one review.
    ("text", "reviews", "(reviews?|comment)?(text|body|content|comments?|message)|review(title|headline)?"),
    ("text", "reviews", "reviewer|reviewername|nickname|customername|username|commentauthor"),
)

FIELDS = tuple(dict.fromkeys(field for field, _, _ in ALIASES if field != "text"))
SYNONYMS = {"value": "rating", "at": "date", "categories": "category", "ratings": "count", "status": "published"}

_NUMBERS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_AROUND_LEVEL = (
    "(?:ratings?|stars?|sterne?|counts?|cnt|reviews?|votes?|total|number|num|no|of|n|r|s|with|rated|score"
    "|histogram|distribution|dist|breakdown){0,4}"
)
_LEVEL = re.compile(rf"{_AROUND_LEVEL}(10|\d|{'|'.join(_NUMBERS)})(?:point([05]))?{_AROUND_LEVEL}")
_REMARK = re.compile(r"[(\[](?:[\d\s/.–-]|out of|to|stars|required|optional|[ymdhs:])*[)\]]\W*$")
_SIGNS = str.maketrans({"★": "star", "☆": "star", "⭐": "star", "%": "percent", "👍": "up", "👎": "down"})
_LONGEST_NAME = 100


def plain(name: str) -> str:
    """A name without its case, accents, spacing and punctuation, or a closing remark such as (1-5)."""
    name = unicodedata.normalize("NFKD", name[:_LONGEST_NAME]).casefold().translate(_SIGNS)
    return "".join(filter(str.isalnum, _REMARK.sub("", name) or name))


@lru_cache(maxsize=4096)
def meanings(name: str) -> tuple[tuple[str, Where, int], ...]:
    """Each field that a column of this name may hold, where, and the place of the alias in the table."""
    key = plain(name)
    found = [(field, where, rank) for rank, (field, where, alias) in enumerate(ALIASES) if re.fullmatch(alias, key)]
    return tuple(found)


def level_of(name: str) -> float | None:
    """The value that a histogram's column counts: 5 for `ratings_5`, `5 stars` or `rating_five_count`."""
    match = _LEVEL.fullmatch(plain(re.sub(r"(?<=\d)[.,_](?=[05])", "point", name.replace("(", " "))))
    if not match:
        return None
    whole = _NUMBERS.index(match[1]) if match[1] in _NUMBERS else int(match[1])
    return whole + int(match[2] or 0) / 10
