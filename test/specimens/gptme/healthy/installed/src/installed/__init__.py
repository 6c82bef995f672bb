from gptme.hooks import HookType, register_hook
from gptme.llm.models import ProviderPlugin
from gptme.plugins import GptmePlugin


def register():
    register_hook("installed.note", HookType.GENERATION_POST, lambda message, **_: None)


provider = ProviderPlugin(name="homemade", api_key_env="HOMEMADE_KEY", base_url="https://api.homemade.example/v1")
plugin = GptmePlugin(name="installed", provider=provider, register_hooks=register)
