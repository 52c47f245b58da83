import pytest

from parsers import formats, media_types
from parsers.personal_data import detection


def signs(name, text):
    return detection.possible_personal_data(name, formats.parse(media_types.media_type(name), text.encode()))


@pytest.mark.parametrize(
    ("name", "text", "sign"),
    [
        ("staff.csv", "Name,Base pay\nAda,91000\nBo,78000", "pay"),
        ("offer.md", "Your salary will be $120,000 a year.", "pay"),
        ("note.md", "Dana Sample's salary is $120,000 at Example Corp.", "pay"),
        ("Salaries 2026.txt", "Ada 91,000", "pay"),
        ("notes.md", "Bo was diagnosed with asthma.", "health"),
        ("trip.csv", "Name,Medication\nAda,insulin\nBo,none", "health"),
        ("form.txt", "Her number is 219-09-9999.", "identity numbers"),
        ("form.txt", "Passport number: X1234567", "identity numbers"),
        ("people.csv", "Name,Date of birth\nAda,1990-02-03\nBo,1985-11-30", "identity numbers"),
        ("bank.txt", "Pay GB82 WEST 1234 5698 7654 32 by Friday.", "identity numbers"),
        ("card.txt", "Use 4111 1111 1111 1111.", "identity numbers"),
    ],
)
def test_a_sign_is_found(name, text, sign):
    assert signs(name, text) == [sign]


@pytest.mark.parametrize(
    "text",
    [
        "Salary reviews happen every March, since 2019.",
        "The meal allowance is $55, and the offsite costs $12,000.",
        "Sick leave needs no medical note for the first 3 days.",
        "Bring your passport, and give your date of birth at the desk.",
        "Order 4111 1111 1111 1112 and part GB00 WEST 1234 5698 7654 32 ship on 2026-03-01. Call 415-555-0100.",
    ],
)
def test_talk_of_such_things_is_no_sign(text):
    assert signs("policy.md", text) == []


def personal(name, text):
    return detection.personal_data(name, formats.parse(media_types.media_type(name), text.encode()))


@pytest.mark.parametrize(
    ("name", "text", "sign"),
    [
        ("a.md", "Dear Priya,\n\nWe offer you the role of Designer, with a base salary of $98,000.", "pay"),
        ("a.txt", "PAYSLIP\n\nEmployee: Tom Okafor\nPeriod: March 2026\nGross pay: 4,200.00", "pay"),
        ("a.md", "Acme employs Joan Park (the Employee). The Employee gets a salary of $77,000.", "pay"),
        ("a.txt", "Payslip March 2026\n\nTom Okafor\n\nBasic salary 4,200.00\nNet pay 3,500.00", "pay"),
        ("a.md", "| Field | Value |\n|-|-|\n| Name | Maria Lopez |\n| Salary | $84,000 |", "pay"),
        ("a.md", "| Employee | Maria Lopez |\n|-|-|\n| Start | 2026-01-01 |\n| Base pay | 84000 |", "pay"),
        ("a.md", "Jane Doe's salary is $142,000 and her SSN is 123-45-6789.", "pay"),
        ("a.md", "Jane Doe, salary $142,000, SSN 512-44-8812", "pay"),
        ("a.md", "# Jane Doe\n\n- Salary: $142,000\n- Manager: Bob", "pay"),
        ("a.md", "We agreed to raise Marcus to $130,000 from April.", "pay"),
        ("a.md", "Dana Whitfield earns 185,000 dollars a year.", "pay"),
        ("a.md", "Dana Whitfield makes $185,000.", "pay"),
        ("a.md", "Pay for Dana Whitfield: $185,000", "pay"),
        ("a.md", "Dana Whitfield is paid $62 per hour.", "pay"),
        ("a.csv", "employee_id,first_name,last_name,annual_salary\n1,Ann,Lee,91000\n2,Bo,Ek,72000", "pay"),
        ("a.csv", "Emp ID,Dept,Salary\nE1042,Ops,91000\nE1043,Ops,72000", "pay"),
        ("a.csv", "name,ssn\nann lee,512448812\nbo ek,401229931", "identity numbers"),
        ("a.csv", 'Employee,2025 salary,2026 salary\n"LEE, ANN","91,000","95,000"\nEK,1,2', "pay"),
        ("a.csv", "Staff,Leave type,Reason\nAnn Lee,Sick,Back surgery\nBo Ek,Annual,Trip", "health"),
        ("a.csv", "name,salary\nann,91000\nbo,72000", "pay"),
        ("a.csv", "Name,Hourly rate\nAnn Lee,22.50\nBo Ek,19.75", "pay"),
        ("a.md", "Sam is out until June for chemotherapy.", "health"),
        ("a.md", "Patient: Lee Wong\n\nDiagnosis: type 2 diabetes", "health"),
        ("a.md", "Elena Ruiz is on medical leave for severe depression.", "health"),
        ("a.md", "Doctor's note: Mr. Hale has a fractured wrist and is unfit for work.", "health"),
        ("a.md", "Rosa was diagnosed with MS last spring.", "health"),
        ("a.md", "Passport no. 533401872, issued to Ken Ito.", "identity numbers"),
        ("a.md", "NI number: JG 10 37 59 A", "identity numbers"),
        ("a.md", "Social Security Number for Ann Lee is 512 44 8812", "identity numbers"),
        ("a.md", "Name: Ann Lee\nSSN: 123-45-6789", "identity numbers"),
        ("a.md", "Ann Lee's taxpayer number (ITIN) is 912-70-4431.", "identity numbers"),
        ("a.md", "Dana Whitfield (Senior Engineer) - $185,000 base salary", "pay"),
        ("a.md", "Bonus payouts\n\n- Ann Lee: $12,000\n- Bo Ek: $8,500", "pay"),
        ("a.md", "The salary of Dana Whitfield is $185,000.", "pay"),
        ("a.md", "Dana's comp: 185k base + 20k bonus", "pay"),
        ("a.md", "Dana Whitfield has a salary of 185000 EUR.", "pay"),
        ("a.md", "Mark Price earns $91,000. Will Long's SSN is 512-44-8812.", "pay"),
        ("a.md", "José Álvarez earns €61.000 a year.", "pay"),
    ],
)
def test_a_fact_about_somebody_is_personal(name, text, sign):
    assert sign in personal(name, text)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", "# Growth Hacker\n\nSalary: $95,000\n\nApply by May."),
        ("a.md", "# Parental Leave\n\nYou are paid $1,200 a week for 12 weeks."),
        ("a.md", "Jim makes 20,000 widgets a day."),
        ("a.md", "Pay GB82 WEST 1234 5698 7654 32 by Friday."),
        ("a.csv", "Level,Title,Salary\nL1,Engineer,90000\nL2,Senior Engineer,120000"),
        ("a.csv", "Name,Salary\nBand A,50000\nBand B,60000"),
        ("a.csv", "Name,Min salary,Max salary\nJunior,50000,60000\nLead,70000,90000"),
        ("a.md", "Engineers earn between $90,000 and $140,000. The referral bonus is $2,000."),
        ("a.md", "For example, Alice earns $100,000 and contributes 5%."),
        ("a.md", "Enter your SSN as 123-45-6789."),
        ("a.md", "Our EIN is 84-1234567. Tax ID: 84-1234567. VAT GB123456789."),
        ("a.md", "Employees who are diagnosed with a serious illness get 12 weeks. If you are pregnant, tell HR."),
        ("a.md", "Dear [Name],\n\nYour salary will be $[amount] a year."),
        ("a.md", "Name: ________\nSalary: ________\nSSN: XXX-XX-XXXX"),
        ("a.md", "# Senior Designer\n\nSalary: $120,000\n\nContact: Ann Lee"),
        ("a.md", "# Job: Nurse\n\nHiring manager: Ann Lee\n\nEmail: jobs@example.com\n\nSalary: $70,000"),
        ("a.md", "Aetna has coverage for surgery and IVF. Kaiser has a diabetes program."),
        ("a.md", "Part 412-33-9087 is out of stock. Order number 512-44-8812."),
        ("a.md", "California's minimum wage is $16.50 an hour."),
        ("a.md", "Acme's bonus pool is $200,000 this year."),
        ("a.md", "Ann is organising a run for cancer charities. Bo will present on burnout."),
        ("a.csv", "Name,Owner,Diagnosis\nCheckout outage,Ann,Disk full\nLogin Errors,Bo,Bad cert"),
        ("a.md", "Hi Team,\n\nThe holiday bonus is $1,000 for everyone."),
        ("a.md", "Hi Ann,\n\nThe salary band for L3 is $90,000 to $110,000."),
        ("a.md", "Maya earns $60,000 in this hypothetical, so her match is $3,000."),
        ("a.csv", "Vendor,Name,Tax ID,Amount\n1,Globex,84-1234567,500"),
        ("a.csv", "Plan,Name,Monthly pay\n1,Gold Plan,500"),
        ("a.md", "Everyone gets a $500 bonus. Interns are paid $25 an hour."),
        ("payroll-calendar.md", "January: 25,000 run\n\nMarch 15,000"),
        ("a.md", "Buffer's salary formula starts at $60,000."),
        ("a.md", "We offer Blue Cross plans. Salary continuation is up to $5,000 a month."),
    ],
)
def test_a_rule_a_blank_form_or_a_company_is_not_personal(name, text):
    assert personal(name, text) == []


def test_a_name_field_ties_only_the_pay_near_it_but_a_contract_ties_all():
    clauses = "".join(f"Section {n} is about the business.\n\n" for n in range(400))
    assert personal("form.md", "Base salary: $98,000\n\nName: Dana Whitlock") == ["pay"]
    assert personal("report.md", f"Base salary: $98,000\n\n{clauses}Name: Dana Whitlock") == []
    assert personal("terms.md", f'Dana Whitlock ("Employee") agrees.\n\n{clauses}Base salary: $98,000') == ["pay"]
