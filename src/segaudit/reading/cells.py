"""What the words in a cell mean: nothing, yes or no, a currency. All in lower case but the last."""

import re

# A spreadsheet's errors, in English and German; a workbook hands them over as this text too.
ERRORS = """#n/a #nv #div/0! #value! #wert! #ref! #bezug! #num! #zahl! #null! #name? #spill!
    #überlauf! #calc! #kalk! #field! #feld! #blocked! #connect! #busy! #unknown! #python!
    #getting_data #error! err:502 err:504 err:508 err:509 err:511 err:522""".split()
MISSING = ["", *r"na n/a n.a. nan nat null none <na> k.a. \n - – — . ?".split(), *ERRORS]
ANSWERS = dict.fromkeys("yes y ja j true t wahr 1".split(), "1") | dict.fromkeys(
    "no n nein false f falsch 0".split(), "0"
)

CURRENCY_CODES = """AED ARS AUD BDT BGN BRL CAD CHF CLP CNY COP CZK DKK EGP EUR GBP HKD HUF IDR ILS
    INR ISK JPY KES KRW MAD MXN MYR NGN NOK NZD PEN PHP PKR PLN QAR RMB RON RSD RUB SAR SEK SGD THB
    TRY TWD UAH USD VND ZAR""".split()
# Each mark with the code that it stands for; `kr` may be that of several countries.
CURRENCY_MARKS = {
    **dict.fromkeys(["€", "Euro"], "EUR"),
    **dict.fromkeys(["$", "US$"], "USD"),
    **dict.fromkeys(["Fr.", "SFr.", "SFr"], "CHF"),
    **dict.fromkeys(["₹", "Rs.", "Rs"], "INR"),
    **dict.fromkeys(["kr", "kr.", "Kr", "Kr."], "kr"),
    **dict.fromkeys(["C$", "CA$"], "CAD"),
    **dict.fromkeys(["A$", "AU$"], "AUD"),
    "£": "GBP",
    "¥": "JPY",
    "円": "JPY",
    "元": "CNY",
    "CN¥": "CNY",
    "₩": "KRW",
    "₽": "RUB",
    "R$": "BRL",
    "HK$": "HKD",
    "NZ$": "NZD",
    "S$": "SGD",
    "NT$": "TWD",
    "MX$": "MXN",
    "zł": "PLN",
    "Kč": "CZK",
    "Ft": "HUF",
    "lei": "RON",
    "Rp": "IDR",
    "RM": "MYR",
    "TL": "TRY",
    "₺": "TRY",
    "₪": "ILS",
    "₫": "VND",
    "฿": "THB",
    "₱": "PHP",
    "₦": "NGN",
    "₴": "UAH",
    **{code: code for code in CURRENCY_CODES},
    **{code.lower(): code for code in CURRENCY_CODES},
}
UNIT = "|".join(map(re.escape, sorted([*CURRENCY_MARKS, "%"], key=len, reverse=True)))
