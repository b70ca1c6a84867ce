"""The attributes of a person that hold one value at a time, with the ways of stating and asking for each.

Whatever is not listed here is taken to hold many values, unless the user signals a change.
"""

import re
from dataclasses import dataclass

_PLACE = r"(?!(?:an?|the|my|our|his|her|with)\b)"
_ROLE = r"""(?:\w+(?:ist|ian|eer|ant|ner|yer|cher|ver|per|ger|ter|tor|sor|ker|ler|mer|der|cer|ber|yst|ect|ic)
    |nurse|chef|cook|pilot|vet|judge|clerk|barista|surgeon|student|intern|midwife|coach|lead|soldier|guard|agent)"""
_NOT_ROLES = r"""(?!(?:\w+\ )?(?:vegetarian|pescatarian|christian|catholic|buddhist|atheist|mother|father|sister
    |brother|daughter
    |runner|swimmer|reader|gamer|smoker|lover|member|owner|learner|beginner|speaker|customer|cyclist|drinker|eater
    |diabetic|volunteer
    |hiker|climber|collector|player|sleeper|feminist|optimist|perfectionist|supporter|canadian|italian|indian
    |australian|scorpio|cancer
    |subscriber|user|buyer|shopper|traveller|traveler|passenger|resident|tenant|patient|partner|donor|sponsor)\b)"""
_LEFT_WORK = r"""\b(?:retired|laid\ off|(?:got|was|been)\ fired|unemployed|resigned|redundant|(?:quit|left
    |lost)\ (?:my|the|his|her)\ job)\b|退休|辞职|失业|离职|被裁"""
_NUMBER = r"(?:\d{1,2}|(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|\w+ty(?:-\w+)?))"


@dataclass(frozen=True)
class Attribute:
    name: str
    stated: re.Pattern[str]
    asked: re.Pattern[str]
    of_instructions: bool


def _attribute(name: str, stated: str, asked: str = "(?!)", *, of_instructions: bool = False) -> Attribute:
    flags = re.IGNORECASE | re.VERBOSE
    return Attribute(name, re.compile(stated, flags), re.compile(asked, flags), of_instructions)


ATTRIBUTES = (
    _attribute(
        "home",
        rf"""\b(?:lives?|living|based|settled|resides?)\ (?:\w+\ )?in\ (?:{_PLACE}|the\ (?-i:[A-Z]))
        |\bhome\ (?:for\ me\ )?is\b|\bcall\ \w+\ home
        |\b(?:moved|relocated|emigrated)\ (?:(?:back|house|up|down|over|out|here|from\ \w+)\ )*to\ (?:{_PLACE}[a-z]
        |the\ (?-i:[A-Z]))
        |\b(?:am|['’]m|are|['’]re)\ in\ (?-i:[A-Z])[\w ]+?\ (?:now|these\ days)\b(?<!right\ now)|\bis\ (?:my\ )?home\b
        |住在|搬[到去来回]|搬家|定居|(?<!老)家在|移居|现在住""",
        r"""\bwhere\b.*\b(?:live|living|based|home)\b|\b(?:city|town|country)\b.*\blive\b|\b(?:my|our)\ (?:location
        |city)\b|住在?哪|住址|城市""",
    ),
    _attribute(
        "dwelling",
        r"""\b(?:lives?\ in|rents?|moved\ (?:in)?to|bought)\ an?\ (?:[\w-]+\ ){0,3}(?:flat|apartment|house|studio
        |condo|cottage|dorm|room)\b""",
    ),
    _attribute(
        "address",
        r"(?<!mail\ )(?<!ip\ )\baddress\b|\bships?\ to\ \d|\blive\ at\ \d|(?<!邮箱)地址",
        r"(?<!mail\ )\baddress\b|地址",
    ),
    _attribute(
        "employer",
        rf"""\b(?:works?|working|employed|job|position|role)\ (?:\w+\ )?(?:at|for|by)\ (?!home|night|\d|weekends
        |the\ moment)|\bemployer\b
        |\b(?:joined|started\ at|hired\ by|now\ with)\ (?-i:[A-Z])|\bleft\ (?-i:[A-Z])\w+\ for\b|{_LEFT_WORK}
        |在.{{1,8}}(?:上班|工作|任职)|跳槽|入职""",
        r"\b(?:where|who|company)\b.*\bwork\b|\bemployer\b|在哪.*(?:上班|工作)|公司",
    ),
    _attribute(
        "occupation",
        rf"""\b(?:works?|working|job|retrained|qualified)\ as\b|\b(?:job\ title|occupation|profession|(?:job|role
        |title)\ is)\b|\bpromoted\ to\b
        |(?:\b(?:am|is|became)|['’]m)\ (?:now\ )?an?\ {_NOT_ROLES}(?:\w+\ )?{_ROLE}\b(?!\ (?:of|fan|person))
        |\bfor\ a\ living\b|{_LEFT_WORK}
        |是一?[名个位]?.{{0,4}}(?:师|员|生|士|经理|总监|记者|警察|会计|司机|主管)[。了]?$|转行|升职|改行|现在[做当]""",
        r"\b(?:job|occupation|profession)\b|\bfor\ (?:a\ living|work)\b|职业|做什么工作",
    ),
    _attribute(
        "manager",
        r"\b(?:manager|boss|supervisor)\ is\b|\bis\ my\ (?:new\ )?(?:manager|boss)|\breports?\ to\b|[领导司板]是",
        r"\b(?:manager|boss)\b|report\ to",
    ),
    _attribute("surname", r"\b(?:last\ name|surname|family\ name)\b|我姓", r"\b(?:last\ name|surname)\b"),
    _attribute(
        "name",
        r"""(?<!last\ )(?<!family\ )(?<!middle\ )(?<!user\ )(?<!maiden\ )\bname(?:\ is|['’]s|\ to)\b|\b(?:call\ me
        |address\ me\ as|go(?:es)?\ by)\b
        |(?:\bis|\bam|['’]m)\ (?:called|named)\b|\brenamed\b|叫(?![了车外])|名字是|改名""",
        r"\bname\b|\bcalled\b|\bwho\ am\ i\b|叫什么|名字",
    ),
    _attribute(
        "age",
        rf"""(?:\b(?:am|is|turned)|['’]m)\ (?:now\ |actually\ )?{_NUMBER}(?:\ years?\ old|(?=\ (?:now|today
        |yesterday|last|this|on)\b|,|\W*$))|[\d一二三四五六七八九十两]岁""",
        r"\bhow\ old\b|\bage\b|几岁|多大|年龄",
    ),
    _attribute("birthday", r"\bbirthday\ (?:is|falls)\b|\bborn\ on\b|生日", r"\bbirthday\b|生日"),
    _attribute(
        "email",
        r"""(?:\b(?:e-?mail|address|reach|contact|use|send)\b|邮箱).*\w@\w|\w@\w.*\b(?:e-?mail|address)\b""",
        r"\be-?mail\b|邮箱",
    ),
    _attribute(
        "phone number",
        r"""(?:\b(?:phone|mobile|cell|(?:my|new)\ number|(?:call|reach|text)\ me)\b|电话|手机号
        |号码).*\d{3}[ -]?\d{3}""",
        r"\b(?:phone|mobile|cell)\ number|\bmy\ number|电话|手机号",
    ),
    _attribute(
        "salary",
        r"\b(?:earns?|salary|income|makes?\ [$€£\d]|raise\ to)|工资|月薪|年薪",
        r"\b(?:earn|salary|income|pay)\b|工资|收入",
    ),
    _attribute("time zone", r"\btime\ ?zone\b|\bon\ \w+\ time\ now|时区", r"\btime\ ?zone\b|时区"),
    _attribute(
        "plan",
        r"""\b(?:on|have|use|using|to|for|got)\ (?:the\ |an?\ |your\ )?
        (?!(?:dental|health|insurance|pension|meal|phone|data|payment|gym|travel|training|good|an?
        |the)\b)[\w-]+\ (?:plan|tier|subscription|billing
        |membership)\b
        |\b(?:plan|tier|subscription)\ is\b|\b(?:up|down)graded\ (?:from\ \w+\ )?to\ (?!an?\b)|套餐
        |[升降]级[到为成]|会员""",
        r"\b(?:plan|tier|subscription)\b|套餐",
    ),
    _attribute(
        "car",
        r"""\bdriv(?:es?|ing)\ an?\b|\bcar\ is\ (?:now\ )?an?\b|\bnew\ car\b|\bcar\ (?:in\ )?for\ an?\b|开的是
        |开一辆|现在开|换了?车|车是一辆|车换成""",
        r"\b(?:what|which)\b.*\b(?:car|drive)\b|什么车",
    ),
    _attribute(
        "phone",
        r"""\bphone\ is\ (?:now\ )?an?\b|\b(?:new|old)\ phone\b(?!\ number)|\b(?:use|have|got|to
        |on)\ (?:an?\ )?(?:iphone|android|pixel)\b|手机是|手机换|换了?手机""",
        r"\b(?:what|which)\ phone\b(?!\ number)",
    ),
    _attribute(
        "relationship",
        r"""\b(?:single(?!\ \w)|married|engaged|divorced?|widowed|separated|dating|broke\ up|split\ up
        |tied\ the\ knot|called\ it\ quits|in\ a\ relationship)\b
        |\b(?:girlfriend|boyfriend|wife|husband|fianc\w+|partner)\ is\ (?-i:[A-Z])|\bhave\ a\ (?:girl|boy)friend
        |单身|[结离订]婚|分手|有[男女]朋友|已婚""",
        r"\b(?:married|single|relationship)\b|结婚|单身",
    ),
    _attribute(
        "diet",
        r"""\b(?:(?:am|['’]m|is|are|went|gone|become|became|not|on|follow|eat|being|been|now)\ (?:an?\ |the\ |fully\ )?
        (?:vegan|vegetarian|pesc[ae]tarian|omnivore|keto|paleo|carnivore)|eat(?:ing)?\ meat\ (?:again|now))\b
        |吃素|素食|开始吃肉""",
        r"\bdiet\b|饮食",
    ),
    _attribute(
        "commute",
        r"""\b(?:cycle|walk|drive|bike|ride|run|bus|train|tram|metro|subway|tube|ferry)\ to\ (?:work|the\ office)\b
        |\bcommute\ by\b|[车铁路交行]上[下]?班""",
        r"\bcommute|\bget\ to\ work",
    ),
    _attribute(
        "shift", r"\b(?:night|day|early|late|morning|evening)\ shifts?\b|\b(?:work|on)\ (?:nights|days)\b|[夜白早晚]班"
    ),
    _attribute(
        "workplace",
        r"""\bwork(?:ing)?\ (?:fully\ )?(?:from\ home|remote(?:ly)?|(?:in|from)\ the\ office)|\bback\ (?:in
        |to)\ the\ office|居家办公|远程""",
    ),
    _attribute(
        "bank", r"\bbank\ with\b|\bbank\ is\b|\b(?:switched|changed)\ banks?\b|\bbanking\ (?:over\ )?to\b", r"\bbank\b"
    ),
    _attribute(
        "reply language",
        r"""\b(?:in|use|to)\ (?:english|spanish|french|german|chinese|italian|portuguese|dutch|japanese|korean
        |russian|arabic|hindi|polish|swedish)\b|[中英日法德韩俄][文语]""",
        of_instructions=True,
    ),
    _attribute(
        "reply length",
        r"""\b(?:short(?:er)?|brief(?:ly)?|concise(?:ly)?|terse|long(?:er)?|detail(?:ed)?|thorough|in.depth
        |one\ sentence)\b|简[短洁单]|详细""",
        of_instructions=True,
    ),
    _attribute(
        "reply tone",
        r"\b(?:(?:in)?formal(?:ly)?|casual(?:ly)?|friendly|professional)\b|正式|随意|口语",
        of_instructions=True,
    ),
    _attribute(
        "reply layout", r"\b(?:bullet|paragraphs?|prose|tables?|numbered)\b|列表|表格|段落", of_instructions=True
    ),
    _attribute("units", r"\b(?:metric|imperial)\b|[公英]制", of_instructions=True),
    _attribute("temperature", r"\b(?:celsius|fahrenheit)\b|[摄华]氏", of_instructions=True),
)
