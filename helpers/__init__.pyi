from .checks import check as check
from .checks import progress as progress
from .teaching.datasets import data_path as data_path
from .teaching.datasets import load_data as load_data
from .teaching.explorer import Slider as Slider
from .teaching.explorer import explore as explore
from .teaching.style import use_style as use_style
