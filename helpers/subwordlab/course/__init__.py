"""The course's exercises, quizzes and drawings, and a student's progress through them."""

from subwordlab.course.cards import picture
from subwordlab.course.checking import check, hint, solution
from subwordlab.course.colab import set_up_colab
from subwordlab.course.exercises import Exercise, Mistake
from subwordlab.course.record import progress, quiz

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
