"""What events say of errors and replies, and what verdicts say of masking."""

from agent_rt import ModelResponse, ModelUsage
from openbox_core.contracts.results import EvaluationResult
from openbox_core.errors import GuardrailsValidationError

from haltwire.adapters.agent_rt.messages import UNMASKABLE, text_of


def described(error: BaseException | None) -> dict[str, str] | None:
    return None if error is None else {"type": type(error).__name__, "message": str(error)}


def summary(response: ModelResponse, model: str, provider: str) -> dict[str, object]:
    """A count that the provider did not give is null, and not zero."""
    usage = response.usage or ModelUsage()
    return {
        "llm_model": response.model or model or None,
        "llm_provider": provider,
        "input_tokens": usage.input_tokens,
        "output_tokens": usage.output_tokens,
        "total_tokens": usage.total_tokens,
        "cached_tokens": usage.cached_tokens,
        "reasoning_tokens": usage.reasoning_tokens,
        "completion": text_of(response.message),
        "has_tool_calls": bool(response.message.tool_calls),
        "finish_reason": response.finish_reason,
    }


def redaction_in(verdict: EvaluationResult) -> object:
    guardrails = verdict.guardrails
    is_of_input = guardrails and guardrails.input_type != "activity_output"
    return guardrails.redacted_input if guardrails and is_of_input else None


def masked_prompt(verdict: EvaluationResult, prompt: str) -> str:
    """The text to send for `prompt`. Raises if the verdict's masking cannot be applied."""
    match redaction_in(verdict):
        case None:
            return prompt
        case str(text) | [str(text)] | [{"prompt": str(text)}] | [{"text": str(text)}]:
            pass
        case {"prompt": str(text)} | {"text": str(text)}:
            pass
        case _:
            raise GuardrailsValidationError([UNMASKABLE])
    if text and not prompt:
        raise GuardrailsValidationError([UNMASKABLE])
    return text
