from rest_framework.response import Response
from rest_framework.views import APIView


class Wards(APIView):
    def get(self, request):
        return Response({"version": request.version})
