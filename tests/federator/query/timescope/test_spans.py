"""Wordings and the days that they mean, asked on Monday 10 February 2025."""

from datetime import date

import pytest

from eragraph.federator.query.timescope import read_time
from eragraph.shared.periods import Calendar

TODAY = date(2025, 2, 10)

ENGLISH = """
in Q2 2023 | in 2023-q2 | in 2023 Q2 | 2023Q2 | 2Q23 | 2Q 2023 = 2023-Q2
Q2'23 | Q2 ’23 | Q2-23 | Q2 23 | 23Q2 | Q22023 = 2023-Q2
Q2/2023 | Q2 of 2023 | Q2, 2023 | Q2 FY23 | Q2FY23 | FY23Q2 | FY23 Q2 | 2023's second quarter | Ｑ２ ２０２３ = 2023-Q2
the 2nd quarter of 2023 | second-quarter 2023 | quarter 2 of 2023 | the second fiscal quarter of fiscal 2023 = 2023-Q2
the three months ended June 30, 2023 | the quarter ended July 1, 2023 | in 2023, how did Q2 go = 2023-Q2
the last quarter of 2023 | the final three months of 2023 = 2023-Q4
the end of 2023 | year-end 2023 | the end of Q4 2023 = 2023-Q4
H2 2022 | 2H22 | 2022-H2 | the second half of 2022 | the last two quarters of 2022 | the latter half of 2022 = 2022-H2
the first nine months of 2024 | the first three quarters of 2024 | Q1-Q3 2024 | from Q1 to Q3 of 2024 = 2024-Q1..2024-Q3
2024-Q1..2024-Q3 | between the first and third quarters of 2024 | 2024 Q1 through Q3 = 2024-Q1..2024-Q3
May 2023 | 2023-05 | 05/2023 | May '23 | May-23 | May of 2023 | May, 2023 | 2023/5 | early May 2023 = 2023-05
May 14, 2023 | 14 May 2023 | the 14th of May, 2023 | 5/14/2023 = 2023-05-14
14.5.2023 | 14/05/2023 | 20230514 | 14-May-2023 | on 14 May 23 = 2023-05-14
Sept. 3rd 2023 | 3 Sep 2023 | 3.9.2023 | 9/3/23 | 2023-09-03T10:00:00Z = 2023-09-03
March 3-9, 2024 | 3 to 9 March 2024 | from March 3 to March 9, 2024 = 2024-03-03..2024-03-09
2024-W05 | week 5 of 2024 = 2024-W05
February 30, 2024 = 2024-02
in 2023 | FY2023 | FY 23 | fiscal year 2023 | in '23 | Norvik's 2023 revenue | the year ended December 31, 2023 = 2023
two years ago | the year before last | in 2023 customers left | Windows Server 2019 sales in 2023 = 2023
2022-2023 | 2022–23 | 2022/23 | from 2022 to 2023 | between 2022 and 2023 | since 2022 until 2023 = 2022..2023
after 2021 and before 2024 | after 2021 but before 2024 | from 2023 to 2022 = 2022..2023
Q1, Q2 and Q4 of 2024 | 2024 Q1, Q2, and Q4 | the first, second and fourth quarters of 2024 = 2024-Q1 2024-Q2 2024-Q4
Q4 2023, Q1 and Q2 2024 | 2023 Q4, 2024 Q1 and Q2 = 2023-Q4 2024-Q1 2024-Q2
2022 vs. 2024 | compare 2022 to 2024 | the difference between 2022 and 2024 | in 2022 and in 2024 = 2022 2024
Q3 of 2022 and 2023 | Q3 2022 and Q3 2023 | Q3 2023 against the same quarter last year = 2022-Q3 2023-Q3
Q3 2023 compared with the prior year | Q3 2023 and a year earlier = 2022-Q3 2023-Q3
Q3 2023 compared with the previous quarter = 2023-Q2 2023-Q3
March and May 2023 = 2023-03 2023-05
November to February 2024 | Nov 2023 - Feb | 2023-11 to 2024-02 = 2023-11..2024-02
between late 2022 and mid-2023 = 2022-09..2023-08
summer 2023 = 2023-06..2023-08
the 1990s = 1990..1999
in 1848 = 1848
Q4'22-Q1'23 | Q4 2022 - Q1 23 | October 1, 2022 - March 31, 2023 = 2022-Q4..2023-Q1
on 7 May 1961 | on May 7,1961 = 1961-05-07
the first and second halves of 2022 = 2022-H1 2022-H2
after Q1 2024 | post-Q1 2024 | since Q2 2024 = 2024-Q2..
from Q2 2024 onwards | Q2 2024 and later | from Q2 2024 to now = 2024-Q2..
starting in April 2024 | since April | since last April | 2024-Q2.. | between Q2 2024 and today = 2024-Q2..
before Q3 2022 | prior to July 2022 | until Q2 2022 | through the end of June 2022 | Q2 2022 or earlier = ..2022-Q2
up to and including Q2 2022 | by June 2022 | no later than Q2 2022 | Q2 2022 compared with earlier quarters = ..2022-Q2
before 2020 or after 2023 = ..2019 2024..
every Q4 since 2023 = 2023-Q4 2024-Q4 2025-Q4 2026-Q4
last quarter | the previous quarter | Q4 last year | the last quarter of last year | last year's Q4 = 2024-Q4
last year | the previous year | a year ago | last fiscal year = 2024
this year | the current year = 2025
next quarter = 2025-Q2
last month = 2025-01
last week = 2025-W06
yesterday = 2025-02-09
the last three quarters | the past 3 quarters | the previous three quarters = 2024-Q2..2024-Q4
the last two years = 2023..2024
the last six months = 2024-08..2025-01
the past year | over the last year = 2024-01-01..2025-02-10
the last 30 days = 2025-01-11..2025-02-10
year to date | YTD = 2025-01-01..2025-02-10
the same quarter last year = 2024-Q1
the guidance for 2025 given in Q3 2024 | in Q3 2024, what was the outlook for next year = 2024-Q3
the latest margin compared with 2022 | how is it now versus 2022 = 2022..
in "Q2 2023" = 2023-Q2
"""

CHINESE = """
2023年第二季度 | 2023年二季度 | 2023年Q2 | 2023年第2季度 | 23年Q2 | 二〇二三年第二季度 | 2023 年的第二季度 = 2023-Q2
2023财年第二财季 | 前年二季度 | 2023Q2的 | 2023第二季度 | 2023二季报 = 2023-Q2
2024年上半年 | 去年上半年 = 2024-H1
2023年5月 | 2023年五月份 | ２０２３年５月 | 2023.5的 | 2023 年 5 月 = 2023-05
2023年5月14日 | 2023年五月十四号 = 2023-05-14
2022年到2023年 | 2022至2023年 | 从2022年到2023年 | 2022年和2023年之间 | 2022-2023年 = 2022..2023
2024年前三季度 | 2024年第一至第三季度 | 2024年1-9月 | 2024年1月到9月 | 2024年前9个月 = 2024-Q1..2024-Q3
2024年第一、二和第四季度 | 2024年Q1、Q2、Q4 = 2024-Q1 2024-Q2 2024-Q4
2023年以来 | 自2023年起 | 2022年之后 | 2023年至今 | 从2023年开始 | 从2023年到现在 = 2023..
2023年之前 | 2023年以前 | 2022年及以前 | 直到2022年 = ..2022
去年 | 2024年前端 | 2024年中国 | 上一年 = 2024
今年 | 本年度 = 2025
上个季度 | 上季度 | 去年年底 | 2024年底 | 去年第四季度 | 2024年末 = 2024-Q4
上个月 | 上月 | 今年1月 = 2025-01
上周 | 上週 = 2025-W06
过去三个季度 | 最近3个季度 = 2024-Q2..2024-Q4
近两年 | 过去两年 = 2023-01-01..2025-02-10
最近半年 = 2024-08-01..2025-02-10
三年前 = 2022
2024年第5周 = 2024-W05
"""

FISCAL = """
FY2024 | 2024 | fiscal 2024 | last year | FY2023/24 | 2023-24 | 2024财年 = FY2024
Q2 2024 | FY24 Q2 | FY2024-Q2 | the second quarter of fiscal year 2024 | F2Q24 = FY2024-Q2
October 2023 | October of FY2024 | 2023-10 = 2023-10
March last year = 2024-03
last quarter = FY2025-Q2
calendar 2023 | CY23 | calendar 23 | calendar '23 = FY2023-Q3..FY2024-Q2
Q1 of calendar year 2024 = FY2024-Q3
FY22-FY24 | FY2022-24 = FY2022..FY2024
"""

NO_DATES = """
Did it pass $2023 million? | Who has 2000 employees? | a rise of 2024 basis points | What is ISO 2022? | model 2020
May I see it? | They may march on | What did Jan say? | Ask April about it | Which of these may 3 firms buy?
Is the H100 sold out? | the 10-Q | Cyberpunk 2077 | 1920x1080 | Office 2016 | the notes due 2027 | invoice #2021
Did sales exceed 2020? | 3.2024 or 2024.5 | 12,2023 | Where is 202301150001?
Who wrote "The 2020 Plan"? | CVE-2021-44228 | It opened 2000 new stores
sold in 2000 stores | year-over-year growth | half of the staff | a quarter of sales | the second half-life | Form 1099
营收超过2000万 | 有2020名员工 | 第2023号 | 成立20年 | 线上周报 | 《2001太空漫游》 | 过去年份 | 30天退款
refunds within 30 days | the first three months of employment | a 12-month contract | see https://example.org/2021/05
"""


def cases(table: str) -> list[tuple[str, str]]:
    rows = (line.rpartition(" = ") for line in table.strip().splitlines())
    return [(wording, meant) for wordings, _, meant in rows for wording in wordings.split(" | ")]


def labels(question: str, calendar: Calendar) -> list[tuple[date, date]]:
    return [(span.start, span.end) for span in read_time(question, calendar, TODAY).spans]


def parsed(meant: str, calendar: Calendar) -> list[tuple[date, date]]:
    return [(span.start, span.end) for span in map(calendar.parse_range, meant.split())]


@pytest.mark.parametrize(("wording", "meant"), cases(ENGLISH))
def test_english(wording: str, meant: str) -> None:
    assert labels(f"Norvik's sales, {wording}?", Calendar()) == parsed(meant, Calendar())


@pytest.mark.parametrize(("wording", "meant"), cases(CHINESE))
def test_chinese(wording: str, meant: str) -> None:
    assert labels(f"公司{wording}的营收是多少？", Calendar()) == parsed(meant, Calendar())


@pytest.mark.parametrize(("wording", "meant"), cases(FISCAL))
def test_labels_are_read_in_the_stores_calendar(wording: str, meant: str) -> None:
    calendar = Calendar(fiscal_year_start=7)
    assert labels(f"Sales in {wording}?", calendar) == parsed(meant, calendar)


@pytest.mark.parametrize("question", [part for line in NO_DATES.strip().splitlines() for part in line.split(" | ")])
def test_what_only_looks_like_a_date_is_left_alone(question: str) -> None:
    scope = read_time(question, Calendar(), TODAY)
    assert (scope.spans, scope.rest) == ((), question)
