from config.menu import register

__all__ = ["register"]
