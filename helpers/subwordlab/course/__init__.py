"""The course's exercises, quizzes and drawings, and a student's progress through them.

`feedback` has the calls that a student makes, `judge` decides whether an answer is right, and
`content` finds what lies in labs/. None of them imports a heavy library until a call needs it.
"""

from subwordlab.chores.workspace import shipped
from subwordlab.course.colab import set_up_colab
from subwordlab.course.feedback import check, hint, picture, progress, quiz, solution
from subwordlab.course.judge import Exercise, Mistake

# The exercises lie beside the notebooks. With this line labs/checks/lab04.py is the module
# subwordlab.course.checks.lab04, in a clone and in a wheel, whatever the current folder holds.
__path__.append(str(shipped("labs")))

__all__ = [
    "Exercise",
    "Mistake",
    "check",
    "hint",
    "picture",
    "progress",
    "quiz",
    "set_up_colab",
    "solution",
]
